# test/Install/run prepares what these tests need, and starts lit.
import os
import shutil
import subprocess
from pathlib import Path

import lit.formats

if "scratch" not in lit_config.params:
    lit_config.fatal("run these tests with tools/dev installed")
source = Path(__file__).resolve().parents[2]
scratch = Path(lit_config.params["scratch"])
llvm = Path(lit_config.params["llvm"])

config.name = "mgpu-installed"
config.test_format = lit.formats.ShTest(execute_external=True)
config.suffixes = [".test"]
config.excludes = ["Inputs"]
config.test_source_root = str(source / "test/Install")
config.test_exec_root = str(scratch / "tests")

# Package managers need the user's settings; mgpu gets none of them.
config.environment = {
    name: value
    for name, value in os.environ.items()
    if not name.startswith(("MGPU_", "LD_LIBRARY_PATH"))
}
config.environment["PATH"] += os.pathsep + str(llvm / "bin")
config.environment["MGPU_BACKEND"] = "cpu"

if shutil.which("dpkg-shlibdeps"):
    config.available_features.add("dpkg")
    # The test would replace and remove the user's own.
    status = subprocess.run(["dpkg", "-s", "mgpu"], capture_output=True, check=False)
    if os.geteuid() == 0 and status.returncode != 0:
        config.available_features.add("may-install")

config.substitutions += [
    ("%in_new_folder", "mkdir %t && cd %t"),
    ("%page", "%S/page"),
    ("%check_prefix", "%S/check-prefix"),
    ("%source", str(source)),
    ("%scratch", str(scratch)),
    ("%llvm", str(llvm)),
]
