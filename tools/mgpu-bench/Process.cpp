#include "Process.h"

#include <cstdio>
#include <cstring>
#include <memory>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <system_error>
#include <unistd.h>
#include <utility>

namespace mgpu::bench {
namespace {

void checkSystem(bool succeeded, const char *call) {
  if (!succeeded)
    throw std::system_error(errno, std::generic_category(), call);
}

/// A file in memory. Unlike a pipe it never fills, so nobody has to drain it.
struct Buffer {
  Buffer() { checkSystem(descriptor >= 0, "memfd_create"); }
  Buffer(const Buffer &) = delete;
  ~Buffer() { close(descriptor); }

  void write(const std::string &text) const {
    checkSystem(pwrite(descriptor, text.data(), text.size(), 0) ==
                    ssize_t(text.size()),
                "pwrite");
  }

  std::string read() const {
    std::string text(lseek(descriptor, 0, SEEK_END), '\0');
    checkSystem(pread(descriptor, text.data(), text.size(), 0) ==
                    ssize_t(text.size()),
                "pread");
    return text;
  }

  const int descriptor = memfd_create("mgpu-bench", MFD_CLOEXEC);
};

void awaitSuccess(pid_t child, const Buffer &errors,
                  std::string_view report = "") {
  int status = 0;
  checkSystem(waitpid(child, &status, 0) == child, "waitpid");
  std::string message = errors.read();
  if (status == 0 &&
      (report.empty() ? message.empty() : message.find(report) != message.npos))
    return;
  // A runtime that carries on after an error repeats it for every call.
  constexpr size_t maxBytes = 1000;
  if (message.size() > maxBytes)
    message = message.substr(0, maxBytes) + "...\n";
  if (WIFSIGNALED(status))
    message += std::string("killed: ") + strsignal(WTERMSIG(status));
  else if (message.empty())
    message = "exit status " + std::to_string(WEXITSTATUS(status));
  if (message.ends_with('\n'))
    message.pop_back();
  throw std::runtime_error(message);
}

pid_t spawn(std::vector<std::string> arguments, int in, int out,
            const Buffer &errors) {
  std::vector<char *> argv(arguments.size() + 1);
  for (size_t i = 0; i < arguments.size(); ++i)
    argv[i] = arguments[i].data();

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, in, STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, out, STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, errors.descriptor, STDERR_FILENO);
  pid_t child = 0;
  int error =
      posix_spawnp(&child, argv[0], &actions, nullptr, argv.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error)
    throw std::system_error(error, std::generic_category(),
                            "cannot run " + arguments[0]);
  return child;
}

/// Unlike a pipe, it raises no signal when the other end is gone.
struct SocketPair {
  SocketPair() {
    checkSystem(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0,
                "socketpair");
  }
  SocketPair(const SocketPair &) = delete;
  ~SocketPair() {
    for (int end : ends)
      if (end >= 0)
        close(end);
  }

  int ends[2] = {-1, -1};
};

} // namespace

std::string runCommand(std::vector<std::string> arguments,
                       const std::string &input, std::string_view report) {
  Buffer in, out, errors;
  in.write(input);
  awaitSuccess(
      spawn(std::move(arguments), in.descriptor, out.descriptor, errors),
      errors, report);
  return out.read();
}

Conversation startConversation(std::vector<std::string> arguments) {
  auto errors = std::make_shared<Buffer>();
  auto sockets = std::make_shared<SocketPair>();
  std::string program = arguments[0];
  int theirs = sockets->ends[1];
  spawn(std::move(arguments), theirs, theirs, *errors);
  close(std::exchange(sockets->ends[1], -1));
  return [=](const std::string &question) {
    std::string line = question + "\n";
    send(sockets->ends[0], line.data(), line.size(), MSG_NOSIGNAL);
    line.clear();
    for (char next = 0; read(sockets->ends[0], &next, 1) == 1; line += next)
      if (next == '\n')
        return line;
    throw std::runtime_error(program + " has stopped: " + errors->read());
  };
}

std::string runForked(const std::function<std::string()> &work) {
  Buffer result, errors;
  std::fflush(stdout);
  pid_t child = fork();
  checkSystem(child >= 0, "fork");
  if (child == 0) {
    dup2(errors.descriptor, STDERR_FILENO);
    try {
      result.write(work());
    } catch (const std::exception &error) {
      std::fprintf(stderr, "%s\n", error.what());
      _exit(1);
    }
    // Exit handlers run, so that a complaint at shutdown counts too.
    std::exit(0);
  }
  awaitSuccess(child, errors);
  return result.read();
}

} // namespace mgpu::bench
