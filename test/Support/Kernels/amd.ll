; What the kernels beside this file take from NVVM, for an AMD GPU. The build
; appends it to each of them.

define internal i32 @sreg.tid.x() {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  ret i32 %id
}

define internal i32 @sreg.ctaid.x() {
  %id = call i32 @llvm.amdgcn.workgroup.id.x()
  ret i32 %id
}

define internal i32 @hidden(i32 %offset, i32 %mask) {
  %all = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  %at = getelementptr i8, ptr addrspace(4) %all, i32 %offset
  %word = load i32, ptr addrspace(4) %at, align 2
  %value = and i32 %word, %mask
  ret i32 %value
}

define internal i32 @sreg.nctaid.x() {
  %size = call i32 @hidden(i32 0, i32 -1)
  ret i32 %size
}

define internal i32 @sreg.nctaid.y() {
  %size = call i32 @hidden(i32 4, i32 -1)
  ret i32 %size
}

define internal i32 @sreg.nctaid.z() {
  %size = call i32 @hidden(i32 8, i32 -1)
  ret i32 %size
}

define internal i32 @sreg.ntid.x() {
  %size = call i32 @hidden(i32 12, i32 65535)
  ret i32 %size
}

define internal i32 @sreg.ntid.y() {
  %size = call i32 @hidden(i32 14, i32 65535)
  ret i32 %size
}

define internal i32 @sreg.ntid.z() {
  %size = call i32 @hidden(i32 16, i32 65535)
  ret i32 %size
}

; This clock runs at 100 MHz.
define internal i64 @sreg.globaltimer() {
  %ticks = call i64 @llvm.readsteadycounter()
  %nanoseconds = mul i64 %ticks, 10
  ret i64 %nanoseconds
}

; Only its twin prints. This reads the hostcall buffer's address, as a real
; printf does, so that the metadata asks for one.
define internal i32 @vprintf(ptr %format, ptr %arguments) {
  %all = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  %at = getelementptr i8, ptr addrspace(4) %all, i32 80
  %buffer = load volatile i32, ptr addrspace(4) %at
  ret i32 %buffer
}
