; stateless.ptx, for the CPU device. TestKernels.h says what each kernel does.

target triple = "nvptx64-nvidia-cuda"

@fixed = internal addrspace(3) global i8 undef
@dynamic = external addrspace(3) global [0 x i8], align 16

define internal i32 @firstIndex() {
  %block = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
  %size = call i32 @llvm.nvvm.read.ptx.sreg.ntid.x()
  %thread = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %base = mul i32 %block, %size
  %index = add i32 %base, %thread
  ret i32 %index
}

define internal i32 @threadCount() {
  %blocks = call i32 @llvm.nvvm.read.ptx.sreg.nctaid.x()
  %size = call i32 @llvm.nvvm.read.ptx.sreg.ntid.x()
  %count = mul i32 %blocks, %size
  ret i32 %count
}

; Gives 1 once the word has reached the goal, or 0 after twenty seconds.
define internal i32 @spinUntil(ptr %word, i32 %goal) {
  %start = call i64 @llvm.nvvm.read.ptx.sreg.globaltimer()
  %deadline = add i64 %start, 20000000000
  br label %spin
spin:
  %value = load atomic i32, ptr %word acquire, align 4
  %now = call i64 @llvm.nvvm.read.ptx.sreg.globaltimer()
  %reached = icmp uge i32 %value, %goal
  %late = icmp uge i64 %now, %deadline
  %stop = or i1 %reached, %late
  br i1 %stop, label %done, label %spin
done:
  %result = zext i1 %reached to i32
  ret i32 %result
}

define ptx_kernel void @empty() {
  ret void
}

define ptx_kernel void @fill(ptr %data, i32 %value, i32 %count) {
entry:
  %first = call i32 @firstIndex()
  %step = call i32 @threadCount()
  br label %test
test:
  %index = phi i32 [ %first, %entry ], [ %next, %body ]
  %inside = icmp ult i32 %index, %count
  br i1 %inside, label %body, label %done
body:
  %at = getelementptr i32, ptr %data, i32 %index
  store i32 %value, ptr %at
  %next = add i32 %index, %step
  br label %test
done:
  ret void
}

define ptx_kernel void @add(ptr %data, i32 %addend, i32 %count) {
entry:
  %first = call i32 @firstIndex()
  %step = call i32 @threadCount()
  br label %test
test:
  %index = phi i32 [ %first, %entry ], [ %next, %body ]
  %inside = icmp ult i32 %index, %count
  br i1 %inside, label %body, label %done
body:
  %at = getelementptr i32, ptr %data, i32 %index
  %old = load i32, ptr %at
  %sum = add i32 %old, %addend
  store i32 %sum, ptr %at
  %next = add i32 %index, %step
  br label %test
done:
  ret void
}

define ptx_kernel void @copy(ptr %dst, ptr %src, i32 %count) {
entry:
  %first = call i32 @firstIndex()
  %step = call i32 @threadCount()
  br label %test
test:
  %index = phi i32 [ %first, %entry ], [ %next, %body ]
  %inside = icmp ult i32 %index, %count
  br i1 %inside, label %body, label %done
body:
  %from = getelementptr i32, ptr %src, i32 %index
  %to = getelementptr i32, ptr %dst, i32 %index
  %value = load i32, ptr %from
  store i32 %value, ptr %to
  %next = add i32 %index, %step
  br label %test
done:
  ret void
}

define ptx_kernel void @delay(i32 %microseconds) {
  %start = call i64 @llvm.nvvm.read.ptx.sreg.globaltimer()
  %wide = zext i32 %microseconds to i64
  %nanoseconds = mul i64 %wide, 1000
  %deadline = add i64 %start, %nanoseconds
  br label %spin
spin:
  %now = call i64 @llvm.nvvm.read.ptx.sreg.globaltimer()
  %early = icmp ult i64 %now, %deadline
  br i1 %early, label %spin, label %done
done:
  ret void
}

define ptx_kernel void @wait_for(ptr %flag) {
  %released = call i32 @spinUntil(ptr %flag, i32 1)
  %inTime = trunc i32 %released to i1
  br i1 %inTime, label %done, label %late
late:
  call void @llvm.trap()
  unreachable
done:
  ret void
}

define ptx_kernel void @meet(ptr %counter, ptr %result) {
  atomicrmw add ptr %counter, i32 1 monotonic
  %met = call i32 @spinUntil(ptr %counter, i32 2)
  store i32 %met, ptr %result
  ret void
}

; Only here. Each thread does ++counters[0], spins until that reaches the goal,
; and then does ++counters[1].
define ptx_kernel void @gather(ptr %counters, i32 %goal) {
  atomicrmw add ptr %counters, i32 1 monotonic
  %met = call i32 @spinUntil(ptr %counters, i32 %goal)
  %passed = getelementptr i32, ptr %counters, i32 1
  atomicrmw add ptr %passed, i32 %met monotonic
  ret void
}

define ptx_kernel void @store_through(ptr %slot, i32 %value) {
  %target = load ptr, ptr %slot
  store i32 %value, ptr %target
  ret void
}

define ptx_kernel void @fault() {
  store volatile i32 1, ptr addrspace(1) null
  ret void
}

define ptx_kernel void @shared(ptr %out, i32 %bytes) {
  %index = sub i32 %bytes, 1
  %last = getelementptr i8, ptr addrspace(3) @dynamic, i32 %index
  store volatile i8 1, ptr addrspace(3) @fixed
  store volatile i8 1, ptr addrspace(3) %last
  %a = load volatile i8, ptr addrspace(3) @fixed
  %b = load volatile i8, ptr addrspace(3) %last
  %both = and i8 %a, %b
  %one = zext i8 %both to i32
  %result = mul i32 %bytes, %one
  store i32 %result, ptr %out
  ret void
}
