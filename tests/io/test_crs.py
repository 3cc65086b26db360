"""Coordinate systems: as LAS and E57 state them, in merges, and in degrees."""

import json
import subprocess
import sys

import laspy
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pyproj import CRS
from scanning import write_cloud
from survey_files import cartesian, keys_record, wkt_record, write_e57_fields, write_las

from surfrbf.errors import InputError
from surfrbf.io import read_cloud, read_clouds
from surfrbf.io.clouds import read_chunks

US_FOOT = 1200 / 3937
UTM = {1024: 1, 3072: 26910}
USER_DEFINED = {1024: 1, 2048: 4269, 3072: 32767, 3076: 9001}


def wkt(code, version="WKT1_GDAL"):
    return wkt_record(CRS(code).to_wkt(version))


def ground(corner, width, height):
    return corner + np.random.default_rng(0).random((200, 3)) * (width, width, height)


@pytest.mark.parametrize("suffix", [".las", ".laz"])
@pytest.mark.parametrize(
    "stated",
    [
        {"records": [keys_record(UTM)]},
        {"records": [wkt(26910)]},
        {"records": [wkt(26910, "WKT2_2019")]},
        {"extended": [laspy.VLR("other", 1, record_data=b"12345"), wkt(26910)]},
        {"records": [wkt_record("PROJCS[oops"), keys_record(UTM)]},
    ],
)
def test_system_of_a_las_file(scan, tmp_path, suffix, stated):
    system = read_cloud(write_las(tmp_path / f"a{suffix}", scan[0], **stated)).crs
    assert (system.name, system.height_scale) == ("NAD83 / UTM zone 10N (EPSG:26910)", 1)


@pytest.mark.parametrize(
    ("text", "code"),
    [
        *((text, 2154) for text in ("EPSG:2154", "epsg 2154", "2154", "urn:ogc:def:crs:EPSG::2154", CRS(2154).srs)),
        (CRS(2154).to_wkt(), 2154),
        *((text, None) for text in ("", "WGS 84", "local", "EPSG:99999", "GEOGCS[", "scanned in 4326 seconds")),
    ],
)
def test_system_of_an_e57_file(scan, tmp_path, text, code):
    system = read_cloud(write_e57_fields(tmp_path / "a.e57", cartesian(scan[0]), system=text)).crs
    assert system.name.endswith(f"(EPSG:{code})") if code else system is None


@pytest.mark.parametrize(
    ("records", "scale"),
    [
        ([wkt("EPSG:26910+6360")], US_FOOT),
        ([wkt("EPSG:26910+6360", "WKT1_ESRI")], US_FOOT),
        ([wkt("EPSG:2227+5703", "WKT2_2019")], 1 / US_FOOT),
        ([keys_record(UTM | {4096: 6360})], US_FOOT),
        ([keys_record(UTM | {4096: 5703, 4099: 9002})], 0.3048),
        ([keys_record(USER_DEFINED | {4099: 9003})], US_FOOT),
        ([wkt(26910), keys_record(UTM | {4099: 9003})], US_FOOT),
        ([keys_record({3072: 2227, 4096: 5703, 4099: 9003})], 1),
        ([keys_record({3072: 2227, 4096: 5703})], 1),
        ([wkt("EPSG:2994+6360")], 1),
        ([wkt(2227)], 1),
    ],
)
def test_unit_of_heights(scan, tmp_path, records, scale):
    cloud = read_cloud(write_las(tmp_path / "a.las", scan[0], records))
    assert cloud.crs.height_scale == pytest.approx(scale, rel=1e-9)
    np.testing.assert_allclose(cloud.points, scan[0], rtol=0, atol=1e-4)


@settings(derandomize=True, deadline=None, max_examples=60, database=None)
@given(
    cut=st.integers(0, 900),
    junk=st.text(max_size=3),
    keys=st.dictionaries(
        st.sampled_from([1024, 2048, 3072, 3075, 3076, 4096, 4099]),
        st.sampled_from([0, 1, 2, 3, 4326, 4978, 5103, 5703, 7415, 9001, 9102, 26910, 32767]),
    ),
    extra=st.binary(max_size=11),
)
def test_damaged_system_does_not_stop_a_file(saved, cut, junk, keys, extra):
    text, directory = CRS("EPSG:26910+6360").to_wkt("WKT1_GDAL"), keys_record(keys)
    directory.record_data += extra
    records = [wkt_record(text[:cut] + junk + text[cut + 3 :]), directory]
    assert len(read_cloud(write_las(saved("a.las", ""), ground((5e5, 4e6, 0), 9, 1), records)).points) == 200


def test_extended_record_past_the_end(scan, tmp_path, saved):
    data = write_las(tmp_path / "a.las", scan[0], extended=[wkt(26910)]).read_bytes()
    assert [read_cloud(saved("a.las", data[:-cut])).crs for cut in (50, len(wkt(26910).record_data) + 9)] == [None] * 2


def merged(paths, is_tiled):
    return list(read_chunks(paths, None, 7))[-1] if is_tiled else read_clouds(paths)


@pytest.mark.parametrize("is_tiled", [False, True])
@pytest.mark.parametrize(
    "other",
    [
        [],
        [wkt(26910)],
        [wkt(26910, "WKT1_ESRI")],
        [wkt_record(CRS(26910).to_wkt("WKT1_GDAL").replace(',AUTHORITY["EPSG","6269"]', ",TOWGS84[0,0,0,0,0,0,0]"))],
        [wkt_record(CRS(26910).to_wkt("WKT1_ESRI").replace("NAD_1983_UTM_Zone_10N", "Our grid"))],
        [wkt("EPSG:26910+5703")],
        [keys_record({1024: 2, 2048: 4326})],
    ],
)
def test_one_system_merges_however_it_is_spelled(scan, tmp_path, other, is_tiled):
    paths = [write_las(tmp_path / "a.las", scan[0], [keys_record(UTM)]), write_las(tmp_path / "b.laz", scan[0], other)]
    assert "UTM zone 10N" in merged(paths, is_tiled).crs.name


@pytest.mark.parametrize("is_tiled", [False, True])
@pytest.mark.parametrize(
    ("first", "second", "names"),
    [
        (keys_record(UTM), wkt(26911), ("zone 10N", "zone 11N")),
        (wkt(26910), wkt(32610), ("NAD83", "WGS 84")),
        (wkt(26910, "WKT1_ESRI"), wkt(26710, "WKT1_ESRI"), ("NAD83", "NAD27")),
        (wkt("EPSG:26910+5703"), wkt("EPSG:26910+6360"), ("NAVD88 height", "ftUS")),
        (wkt("EPSG:26910+5703"), keys_record(UTM | {4096: 5773}), ("NAVD88", "EGM96")),
        (keys_record(USER_DEFINED | {3074: 16010}), keys_record(USER_DEFINED | {3074: 16011}), ("user", "another")),
    ],
)
def test_two_systems_are_refused(scan, tmp_path, first, second, names, is_tiled):
    stated = {"a.las": [first], "bare.las": [], "b.las": [second]}
    paths = [write_las(tmp_path / name, scan[0], records) for name, records in stated.items()]
    with pytest.raises(InputError, match=rf"a\.las is in .*{names[0]}.*, but .*b\.las is in .*{names[1]}"):
        merged(paths, is_tiled)


@pytest.mark.parametrize(
    "record", [wkt(4326), wkt(4979, "WKT2_2019"), wkt("EPSG:4269+5703"), keys_record({1024: 2, 2048: 32767})]
)
def test_stated_degrees_are_described_but_not_meshed(tmp_path, refusal, surfrbf, record):
    path = write_las(tmp_path / "a.las", ground((-94.6, 31, 40), 0.1, 1), [record], scale=1e-7)
    assert "are degrees" in refusal(path)
    assert json.loads(surfrbf("info", path, "--json").stdout)["crs"] in refusal(path)


def test_unstated_degrees_are_refused_only_as_a_needle(tmp_path, refusal):
    write_cloud(path := tmp_path / "a.ply", ground((8.5, 47.3, 400), 0.02, 40))
    assert "seem to be degrees" in refusal(path)
    for pole in (ground((8.5, 47.3, 0), 0.2, 30), ground((0, 0, 0), 0.02, 40), ground((500, 47, 0), 0.02, 40)):
        write_cloud(path := tmp_path / f"{pole[0, 0]}.ply", pole)
        assert len(read_cloud(path).points) == 200


def test_e57_without_a_system_imports_no_pyproj(scan, tmp_path):
    script = "import sys, surfrbf; surfrbf.read_cloud(sys.argv[1]); print('pyproj' in sys.modules)"
    path = write_e57_fields(tmp_path / "a.e57", cartesian(scan[0]))
    assert subprocess.check_output([sys.executable, "-c", script, path], text=True).strip() == "False"
