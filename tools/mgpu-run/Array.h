// An argument or a result on the host, and its forms as text and as a .npy
// file.

#ifndef MGPU_RUN_ARRAY_H
#define MGPU_RUN_ARRAY_H

#include <llvm/Support/raw_ostream.h>
#include <mlir/IR/BuiltinTypes.h>

namespace mgpu::run {

/// A scalar has no dimensions.
struct Array {
  size_t elementBytes() const;
  size_t count() const { return llvm::product_of(shape); }
  /// In elements.
  llvm::SmallVector<int64_t> strides() const;

  mlir::Type element;
  llvm::SmallVector<int64_t> shape;
  bool isColumnMajor = false;
  std::vector<char> bytes;
};

/// Leaves out the middle of a large one.
void print(const Array &array, llvm::raw_ostream &stream);

/// Throws, saying `what` it is, unless NumPy has its element type.
void requireNumPyType(mlir::Type type, const std::string &what);
/// Throws unless the file holds a value of that type, which is for `what`.
Array readNpy(const std::string &path, mlir::Type type,
              const std::string &what);
void writeNpy(const Array &array, llvm::raw_ostream &stream);

} // namespace mgpu::run

#endif
