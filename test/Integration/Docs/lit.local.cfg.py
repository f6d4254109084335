# After `RUN: %blocks`, a test is in a scratch checkout that holds each code block of
# the manual as a file. Inputs/manual.py says how they are named.
config.substitutions[:0] = [
    (
        "%blocks",
        "rm -rf %t && %manual extract %source %t --build %build --llvm %llvm"
        " --format %gpu_compilation_format && cd %t",
    ),
    # Checks that .ci/run has each command of the block on standard input.
    ("%in_ci", "%manual in-ci %source"),
    ("%manual", "%python %source/test/Integration/Docs/Inputs/manual.py"),
    # What Inputs/program.mlir prints. The simulated driver runs no kernels.
    ("%answer", "42" if "kernels" in config.available_features else "0"),
]
