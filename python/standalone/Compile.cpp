// mgpu-compile: the child process in which the Python package compiles.

#include "Compiler/Serve.h"

int main(int argc, char **argv) {
  return argc == 2 ? mgpu::compiler::serve(argv[1]) : 2;
}
