"""Runs programs as a user's shell would, and reopens the meshes that they write."""

import os
import subprocess

import numpy as np
import trimesh
from places import PROGRAMS

from surfrbf.core.geometry import Mesh


def run(*words, env=None, **options):
    """The finished process, with its output as text. The `surfrbf` and `python` on its PATH are those under test."""
    env = os.environ | {"PATH": f"{PROGRAMS}{os.pathsep}{os.environ['PATH']}"} | (env or {})
    return subprocess.run([str(word) for word in words], capture_output=True, text=True, env=env, **options)


def reopen(path):
    """As another library reads it."""
    mesh = trimesh.load_mesh(path, process=False)
    colors = getattr(mesh.visual, "vertex_colors", None)  # A GLB has a material instead.
    return Mesh(np.array(mesh.vertices), np.array(mesh.faces), colors=None if colors is None else colors[:, :3])
