"""Where the tests find the repository, the optional shared files, and the installed command."""

import json
import sysconfig
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
SAMPLE = ROOT / "data/sample.ply"
PROGRAMS = Path(sysconfig.get_path("scripts"))
SHARED = ROOT.parent / "shared"
EXPECTED = json.loads((SHARED / "formats/expected.json").read_text()) if SHARED.is_dir() else {}
