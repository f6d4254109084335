# Parameters, each given as --param NAME=VALUE:
#   device  cpu, gpu, or simulated: the simulated CUDA driver, which runs no kernels
#   sync    strict or deferred, as MGPU_SYNC
#   pool    on or off, as MGPU_POOL
#   check   0 or 1, as MGPU_CHECK
#   build   mgpu's build folder
#   llvm    the prefix of LLVM and MLIR 22
import contextlib
import ctypes
import ctypes.util
import importlib.util
import os
import shutil
import subprocess
import sys
from pathlib import Path

import lit.formats

source = Path(__file__).resolve().parents[2]
device = lit_config.params.get("device", "cpu")
sync = lit_config.params.get("sync", "strict")
pool = lit_config.params.get("pool", "on")
check = lit_config.params.get("check", "0")
build = Path(lit_config.params.get("build", source / "build")).resolve()
llvm = Path(lit_config.params.get("llvm", "/usr/lib/llvm-22"))

config.name = f"mgpu-{device}-{sync}"
config.test_format = lit.formats.ShTest(execute_external=False)
config.suffixes = [".mlir", ".c", ".test"]
config.excludes = ["Inputs"]
config.test_source_root = str(source / "test/Integration")
variant = f"{sync}-{pool}-{check}"
config.test_exec_root = str(build / "test/Integration" / device / variant)

environment = config.environment
environment["PATH"] = os.pathsep.join(
    [str(build / "bin"), str(llvm / "bin"), os.environ["PATH"]]
)
for name in ["CUDA_VISIBLE_DEVICES", "LD_LIBRARY_PATH"]:
    if name in os.environ:
        environment[name] = os.environ[name]
# The simulated driver reports misuse on standard error.
environment["FILECHECK_OPTS"] = "--implicit-check-not=violation"

features = {
    "cpu": ["cpu", "kernels"],
    "gpu": ["cuda", "kernels", "gpu"],
    "simulated": ["cuda", "simulated"],
}
if device not in features:
    lit_config.fatal(f"device must be one of {', '.join(features)}")
config.available_features.update(features[device])
environment["MGPU_BACKEND"] = "cpu" if device == "cpu" else "cuda"
environment["MGPU_SYNC"] = sync
environment["MGPU_POOL"] = pool
environment["MGPU_CHECK"] = check
if check == "1":
    # Such tests fault on purpose, or expect the messages and sizes of unchecked runs.
    config.available_features.add("checked")
# The suites share it, so the later ones test second starts.
environment["MGPU_CACHE"] = str(build / "test/cache")
# Under compute-sanitizer, these variables lead it into each test's processes.
if any(name.startswith("NV_SANITIZER") for name in os.environ):
    config.available_features.add("compute-sanitizer")
    for name, value in os.environ.items():
        if name.startswith(("NV", "CUDA_", "LD_PRELOAD")):
            environment[name] = value
if device == "simulated":
    environment["LD_LIBRARY_PATH"] = str(build / "simulated")

toolkit = Path(os.environ.get("CUDA_ROOT", "/usr/local/cuda"))
if (toolkit / "bin/ptxas").exists():
    config.available_features.add("ptxas")
    environment["CUDA_ROOT"] = str(toolkit)
else:
    environment["CUDA_ROOT"] = ""
if (toolkit / "bin/nvcc").exists():
    config.available_features.add("nvcc")
if device == "gpu":
    with contextlib.suppress(OSError):
        ctypes.CDLL("libcusparseLt.so.0")
        config.available_features.add("cusparselt")
if shutil.which("gdb"):
    config.available_features.add("gdb")
if shutil.which("mlir-opt-19"):
    config.available_features.add("mlir-19")
if importlib.util.find_spec("torch"):
    config.available_features.add("pytorch")
if importlib.util.find_spec("torch_mlir"):
    config.available_features.add("torch-mlir")
if not shutil.which("nvidia-smi") and not Path("/dev/kfd").exists():
    config.available_features.add("no-driver")
if Path("/dev/kfd").exists():
    config.available_features.add("amd-gpu")
if (build / "simulated/libnccl.so.2").exists():
    config.available_features.add("simulated-nccl")
if (build / "simulated-hip/libamdhip64.so.7").exists():
    config.available_features.add("simulated-hip")
    if ctypes.util.find_library("amdhip64") and not Path("/dev/kfd").exists():
        config.available_features.add("hip-without-gpu")


def output_of(*command):
    if not shutil.which(command[0]):
        return ""
    return subprocess.run(command, capture_output=True, text=True, check=False).stdout


if "Open MPI" in output_of("mpirun", "--version"):
    config.available_features.add("mpirun")
    # An Open MPI that was moved finds its parts through these.
    for name in ["OPAL_PREFIX", "PMIX_INSTALL_PREFIX"]:
        if name in os.environ:
            environment[name] = os.environ[name]
    # Otherwise hwloc looks for X displays.
    environment["HWLOC_COMPONENTS"] = "-gl"
    # Without Debian's development package, only the loader knows where it is.
    folders = output_of("mpicc", "--showme:libdirs").split()
    files = [Path(folder, "libmpi.so") for folder in folders]
    libmpi = next((str(file) for file in files if file.exists()), "libmpi.so.40")
    config.substitutions += [
        ("%libmpi", libmpi),
        # In seconds. NCCL takes several to start.
        ("%patience", "8" if device == "gpu" else "2"),
        ("%link_mpi", libmpi if "/" in libmpi else f"-l:{libmpi}"),
        ("%own_host", "%source/test/Integration/Comm/Inputs/own-host"),
        # On this machine only, over shared memory, with any number of cores.
        (
            "%mpirun",
            "mpirun --allow-run-as-root --oversubscribe --bind-to none --timeout 120"
            " --mca plm_rsh_agent false --mca oob_tcp_if_include lo"
            " --mca pml ob1 --mca btl self,vader --mca coll ^hcoll,ucc"
            " --mca btl_vader_single_copy_mechanism none",
        ),
    ]

# Earlier entries may use later ones. The names from %gpu_compilation_format on
# are MLIR's own, so that its tests run here unchanged.
config.substitutions += [
    (
        "%legalize",
        "mlir-opt --load-pass-plugin=%build/lib/libmgpu-passes.so"
        " --pass-pipeline='builtin.module(gpu-kernel-outlining,mgpu-legalize)'",
    ),
    (
        "%lower_async",
        "mlir-opt --nvvm-attach-target='chip=sm_90 features=+ptx83'"
        " --convert-scf-to-cf --convert-gpu-to-nvvm --gpu-to-llvm"
        " --reconcile-unrealized-casts"
        " --gpu-module-to-binary=format=%gpu_compilation_format"
        " --async-to-async-runtime --async-runtime-ref-counting"
        " --convert-async-to-llvm --convert-to-llvm --reconcile-unrealized-casts",
    ),
    (
        "%lower",
        "mlir-opt --gpu-lower-to-nvvm-pipeline='cubin-chip=sm_90"
        " cubin-features=+ptx83 cubin-format=%gpu_compilation_format'",
    ),
    (
        "%run",
        "mlir-runner -O0 --entry-point-result=void --shared-libs=%mlir_cuda_runtime"
        " --shared-libs=%mlir_runner_utils --shared-libs=%mlir_c_runner_utils"
        " --shared-libs=%mlir_async_runtime 2>&1",
    ),
    ("%simulated_hip", "env MGPU_BACKEND=hip LD_LIBRARY_PATH=%build/simulated-hip"),
    ("%compile", "llc --relocation-model=pic --filetype=obj"),
    ("%cc", f"cc -std=c99 -pedantic -Wall -Werror -I{source / 'include'}"),
    ("%link_mgpu", f"-L{build / 'lib'} -Wl,-rpath,{build / 'lib'} -lmlir_cuda_runtime"),
    ("%nvcc", str(toolkit / "bin/nvcc")),
    ("%python", sys.executable),
    ("%source", str(source)),
    ("%build", str(build)),
    ("%llvm", str(llvm)),
    ("%gpu_compilation_format", "llvm" if device == "cpu" else "isa"),
    ("%mlir_cuda_runtime", str(build / "lib/libmlir_cuda_runtime.so")),
    ("%mlir_rocm_runtime", str(build / "lib/libmlir_rocm_runtime.so")),
]
for name in ["runner_utils", "c_runner_utils", "async_runtime"]:
    config.substitutions.append((f"%mlir_{name}", str(llvm / f"lib/libmlir_{name}.so")))
