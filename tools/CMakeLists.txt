add_subdirectory(mgpu-bench)
