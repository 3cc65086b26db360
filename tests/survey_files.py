"""Small LAS and E57 files with any fields and coordinate system."""

import struct

import laspy
import numpy as np
import pytest
from laspy.vlrs.vlrlist import VLRList


def wkt_record(text):
    return laspy.VLR("LASF_Projection", 2112, record_data=text.encode() + b"\0")


def keys_record(keys):
    entries = [struct.pack("<4H", key, 0, 1, value) for key, value in keys.items()]
    return laspy.VLR("LASF_Projection", 34735, record_data=struct.pack("<4H", 1, 1, 0, len(keys)) + b"".join(entries))


def write_las(path, points, records=(), extended=(), scale=1e-4, **fields):
    las = laspy.create(point_format=7, file_version="1.4")
    las.header.scales, las.header.offsets = [scale, scale, 1e-4], points[0].round()
    las.add_extra_dims([laspy.ExtraBytesParams(name, "f4") for name in fields if name.startswith("Normal")])
    las.vlrs.extend(records)
    las.evlrs = VLRList(extended)
    las.xyz = points
    for name, values in fields.items():
        las[name] = values
    las.write(path)
    return path


def cartesian(points):
    return dict(zip(["cartesianX", "cartesianY", "cartesianZ"], np.transpose(points), strict=True))


def write_e57_fields(path, fields, ranges=None, color_limits=None, system=""):
    """One scan. A field in `ranges` holds whole numbers between two limits. Skips the test without pye57."""
    libe57 = pytest.importorskip("pye57").libe57
    image = libe57.ImageFile(str(path), "w")
    image.extensionsAdd("", libe57.E57_V1_0_URI)
    image.extensionsAdd("nor", "http://www.libe57.org/E57_NOR_surface_normals.txt")
    scans, scan, prototype = libe57.VectorNode(image, True), libe57.StructureNode(image), libe57.StructureNode(image)
    image.root().set("coordinateMetadata", libe57.StringNode(image, system))
    image.root().set("data3D", scans)
    arrays, buffers = (
        {name: np.array(values, float) for name, values in fields.items()},
        libe57.VectorSourceDestBuffer(),
    )
    for name, values in arrays.items():
        limits = (ranges or {}).get(name)
        prototype.set(name, libe57.IntegerNode(image, limits[0], *limits) if limits else libe57.FloatNode(image, 0.0))
        buffers.append(libe57.SourceDestBuffer(image, name, values, len(values), True, True))
    if color_limits:
        stated = libe57.StructureNode(image)
        for channel in ("Red", "Green", "Blue"):
            for end, value in zip(("Minimum", "Maximum"), color_limits, strict=True):
                stated.set(f"color{channel}{end}", libe57.IntegerNode(image, value))
        scan.set("colorLimits", stated)
    points = libe57.CompressedVectorNode(image, prototype, libe57.VectorNode(image, True))
    scan.set("points", points)
    scans.append(scan)
    writer = points.writer(buffers)
    writer.write(len(values))
    writer.close()
    image.close()
    return path
