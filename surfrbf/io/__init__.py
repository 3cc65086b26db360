"""Clouds from files and meshes to files. A format's library is imported only when that format is used."""

from surfrbf.io.clouds import CLOUD_SUFFIXES, read_cloud, read_clouds
from surfrbf.io.meshes import MESH_SUFFIXES, check_mesh_output, precision_note, write_mesh
from surfrbf.io.output import check_output, replacing

__all__ = [
    "CLOUD_SUFFIXES",
    "MESH_SUFFIXES",
    "check_mesh_output",
    "check_output",
    "precision_note",
    "read_cloud",
    "read_clouds",
    "replacing",
    "write_mesh",
]
