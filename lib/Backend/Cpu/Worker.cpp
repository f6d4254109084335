#include "Backend/Cpu/Worker.h"

namespace mgpu::backend::cpu {

/// For MGPU_CHECK, whose addresses are translated: an allocation that the
/// runtime uses as a whole, and that holds no block of the program's.
static Range findUntracked(Host &host, Address address) {
  Range allocation = host.findReachable(Arena::get().aliasOf(address));
  if (allocation.empty())
    allocation = host.findReachable(address);
  allocation = translate(allocation);
  return host.sanitizer->meets(allocation) ? Range{} : allocation;
}

std::string describeThread(const Block &block, uint32_t thread) {
  thread -= block.firstThread;
  return concat("block (", join(block.index), "), thread (",
                thread % block.size[0], ", ",
                thread / block.size[0] % block.size[1], ", ",
                thread / block.size[0] / block.size[1], ')');
}

bool Worker::canReach(Range range) {
  auto holdsIt = [&](Range known) { return known.contains(range); };
  if (range.end < range.begin ||
      std::ranges::any_of(
          freed, [&](Range one) { return one.intersects(range); }))
    return false;
  const Range stack{addressOf(__builtin_frame_address(0)), stackTop};
  if (std::ranges::any_of(reached, holdsIt) || holdsIt(stack) ||
      holdsIt(arguments))
    return true;
  const Arena &arena = Arena::get();
  Range found;
  if (!arena.isInPages(range.begin))
    found = host.findReachable(range.begin);
  // Workgroup memory and the threads' frames are there.
  else if (!accesses || holdsIt(frames))
    return true;
  else
    found = findUntracked(host, range.begin);
  for (const Program::Global &variable : program.globals)
    found = holdsIt(rangeOf(variable)) ? rangeOf(variable) : found;
  if (holdsIt(found))
    reached[reachedTurn++ % reached.size()] = found;
  return holdsIt(found) || (!found.empty() && canReach({found.end, range.end}));
}

std::string Worker::describeStray(Address address) const {
  const Arena &arena = Arena::get();
  if (std::ranges::any_of(freed, [&](Range one) {
        return one.contains({address, address + 1});
      }))
    return formatAddress(address) +
           ", in a block that gpu.dealloc has freed; free it after the launch";
  if (arena.isInPages(address) || arena.isAlias(address))
    return formatAddress(arena.isAlias(address) ? address
                                                : arena.aliasOf(address)) +
           ", which is in no block: gpu.dealloc has freed it, or it lies past "
           "the end of one";
  return formatAddress(address) +
         (isReadable(address) && host.findReachable(address).empty()
              ? ", in host memory that is not registered; give it "
                "to gpu.host_register, or use gpu.alloc"
          : isReadable(address) ? ", which is read-only"
                                : ", which is in no block");
}

} // namespace mgpu::backend::cpu
