/* Prints the answers to calls on files, signals and time. They must be the same wherever it runs. */
#define _GNU_SOURCE
#define _FILE_OFFSET_BITS 64
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/select.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>

static long long show(const char* text, long long result) {
  printf("%s = %lld\n", text, result < 0 ? -errno : result);
  return result;
}
#define SHOW(call) show(#call, call)
#define OPEN(...) (show(#__VA_ARGS__, (file = open(__VA_ARGS__)) < 0 ? -1 : 0), file)

static int file;

static void show_file(const char* path) {
  struct stat status;
  unsigned char bytes[20000];
  unsigned sum = 0;
  if (SHOW(stat(path, &status)) < 0) return;
  const int reader = open(path, O_RDONLY);
  for (ssize_t size = SHOW(read(reader, bytes, sizeof bytes)); size-- > 0;) sum = sum * 31 + bytes[size];
  printf("%s: type %o, %lld bytes, sum %x\n", path, status.st_mode >> 12, (long long)status.st_size, sum);
  close(reader);
}

static void show_folder(const char* path) {
  struct dirent** entries;
  const int count = SHOW(scandir(path, &entries, NULL, alphasort));
  for (int index = 0; index < count; ++index) printf("%s %d\n", entries[index]->d_name, entries[index]->d_type);
}

static void use_bytes(void) {
  char first[3], second[4] = "";
  const struct iovec parts[] = {{first, 3}, {second, 3}};
  const int own = OPEN("f", O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, 0600);
  SHOW(write(own, "0123456789", 10));
  SHOW(pwrite(own, "far", 3, 9000));
  SHOW(lseek(own, -9001, SEEK_END));
  SHOW(readv(own, parts, 2));
  puts(second);
  SHOW(lseek(own, -20, SEEK_CUR));
  SHOW(lseek(own, 1LL << 33, SEEK_SET));
  SHOW(read(own, first, 1));
  show_file("f");
  SHOW(ftruncate(own, 4));
  SHOW(truncate("f", 5000));
  show_file("f");

  SHOW(dup2(own, 77));
  SHOW(fcntl(own, F_GETFD));
  SHOW(fcntl(77, F_GETFD));
  SHOW(fcntl(77, F_DUPFD, 77));
  SHOW(fcntl(77, F_SETFL, O_APPEND));
  SHOW(write(own, "end", 3));
  SHOW(lseek(78, 0, SEEK_CUR));
  SHOW(fcntl(own, F_GETFL) & (O_ACCMODE | O_APPEND));
  SHOW(write(OPEN("f", O_RDONLY), "x", 1));
  SHOW(read(OPEN("f", O_WRONLY), first, 1));
  SHOW(isatty(own));
  SHOW(unlink("f"));
  SHOW(pread(own, second, 3, 5000));
  puts(second);
  show_file("f");
}

static void use_mappings(void) {
  char bytes[4] = "";
  const int own = OPEN("m", O_CREAT | O_RDWR, 0600);
  SHOW(ftruncate(own, 3 * 4096));
  char* const shared = mmap(NULL, 3 * 4096, PROT_READ | PROT_WRITE, MAP_SHARED, own, 0);
  strcpy(shared + 4096, "map");
  SHOW(pread(own, bytes, 3, 4096));
  puts(bytes);
  SHOW(pwrite(own, "call", 5, 8192));
  puts(shared + 8192);
  char* const copy = mmap(NULL, 4096, PROT_NONE, MAP_PRIVATE, own, 4096);
  SHOW(mprotect(copy, 4096, PROT_READ | PROT_WRITE));
  puts(copy);
  copy[0] = 'X';
  SHOW(munmap(shared + 4096, 4096));
  shared[0] = shared[8192] = 'Y';
  SHOW(munmap(shared, 3 * 4096));
  show_file("m");
}

static void use_names(void) {
  char path[4096] = "";
  SHOW(mkdir("d", 0777));
  SHOW(mkdir("d", 0777));
  SHOW(mkdir("d/e/", 0777));
  SHOW(mkdir("none/e", 0777));
  SHOW(write(OPEN("d/e/g", O_CREAT | O_WRONLY, 0666), "g", 1));
  OPEN("d/e/g", O_CREAT | O_EXCL | O_WRONLY, 0666);
  OPEN("d/e/g/", O_RDONLY);
  OPEN("d/e/g", O_DIRECTORY);
  OPEN("d", O_WRONLY);
  SHOW(read(OPEN("d", O_RDONLY), path, 1));
  SHOW(faccessat(file, "e/g", R_OK | W_OK, 0));
  SHOW(access("d/e/g", X_OK));
  SHOW(symlink("e/g", "d/l"));
  OPEN("d/l", O_NOFOLLOW);
  SHOW(readlink("d/l", path, sizeof path));
  show_file("d/l");
  SHOW(rmdir("d"));
  SHOW(unlink("d"));
  SHOW(rename("d", "d/e/inside"));
  SHOW(rename("d/e/g", "d/e"));
  SHOW(rename("m", "d/e/g"));
  SHOW(rename("d/e", "moved"));
  show_file("d/l");
  show_folder("d");
  SHOW(chdir("moved"));
  puts(strrchr(getcwd(path, sizeof path), '/'));
  show_file("../moved/./g");
  SHOW(chdir(".."));
}

static void use_signals_and_time(void) {
  struct sigaction ignored = {.sa_handler = SIG_IGN}, old;
  sigset_t set;
  struct pollfd files[] = {{0, POLLIN, 0}, {99, POLLIN, 0}, {-1, POLLIN, 0}};
  struct timespec before, after;
  SHOW(sigaction(SIGUSR1, &ignored, NULL));
  SHOW(sigaction(SIGUSR1, NULL, &old) + (old.sa_handler == SIG_IGN));
  SHOW(sigaction(SIGKILL, &ignored, NULL));
  SHOW(raise(SIGUSR1));
  sigemptyset(&set);
  sigaddset(&set, SIGUSR2);
  SHOW(sigprocmask(SIG_BLOCK, &set, NULL));
  SHOW(raise(SIGUSR2));
  SHOW(poll(files, 3, 0));
  printf("%d %d %d\n", files[0].revents, files[1].revents, files[2].revents);
  clock_gettime(CLOCK_MONOTONIC, &before);
  SHOW(usleep(20000));
  clock_gettime(CLOCK_MONOTONIC, &after);
  SHOW((after.tv_sec - before.tv_sec) * 1000000000LL + after.tv_nsec - before.tv_nsec >= 20000000);
}

static void use_locks(void) {
  const int first = OPEN("k", O_CREAT | O_RDWR, 0600), second = OPEN("k", O_RDWR);
  struct flock held = {.l_type = F_WRLCK, .l_start = 10, .l_len = 20};
  struct flock hole = {.l_type = F_UNLCK, .l_start = 10, .l_len = 5}, asked = {.l_type = F_RDLCK};
  SHOW(flock(first, LOCK_SH));
  SHOW(flock(second, LOCK_SH | LOCK_NB));
  SHOW(flock(second, LOCK_EX | LOCK_NB));
  SHOW(fcntl(first, F_OFD_SETLK, &held));
  SHOW(fcntl(second, F_OFD_SETLK, &held));
  SHOW(fcntl(first, F_OFD_SETLK, &hole));
  SHOW(fcntl(second, F_GETLK, &asked));
  printf("%d %d %d %d\n", asked.l_type, (int)asked.l_start, (int)asked.l_len, asked.l_pid);
  SHOW(close(first));
  SHOW(flock(second, LOCK_EX | LOCK_NB));
  SHOW(fcntl(second, F_OFD_SETLK, &held));
}

static void use_controls(void) {
  const int book = OPEN("given/book", O_RDONLY);
  int number = 0;
  char name[16];
  struct stat status;
  stack_t stack;
  SHOW(lseek(book, 4, SEEK_SET));
  SHOW(ioctl(book, FIONREAD, &number));
  SHOW(number);
  SHOW(ioctl(book, FIONBIO, &number));
  SHOW(fcntl(book, F_GETFL) & O_NONBLOCK);
  SHOW(ioctl(book, FIOCLEX));
  SHOW(fcntl(book, F_GETFD));
  SHOW(fcntl(book, F_GETOWN));
  SHOW(fcntl(book, F_GETPIPE_SZ));
  SHOW(fcntl(1, F_GETPIPE_SZ));
  SHOW(fsync(1));
  SHOW(msync((void*)0x10000000, 4096, MS_ASYNC));
  SHOW(msync((void*)0x10000001, 4096, MS_ASYNC));
  SHOW(fstat(book, &status));
  SHOW(status.st_mode);
  SHOW(prctl(PR_GET_NAME, name));
  puts(name);
  SHOW(sigaltstack(NULL, &stack));
  SHOW(stack.ss_flags);
}

static void use_waits(void) {
  struct timeval limit = {0, 2000};
  struct pollfd output = {1, POLLIN, 0};
  fd_set readable;
  SHOW(poll(&output, 1, 0));
  FD_ZERO(&readable);
  FD_SET(1, &readable);
  SHOW(select(2, &readable, NULL, NULL, &limit));
  SHOW(limit.tv_usec);
  SHOW(FD_ISSET(1, &readable));
  FD_SET(99, &readable);
  FD_SET(0, &readable);
  SHOW(select(1, &readable, NULL, NULL, NULL));
}

int main(void) {
  char line[100];
  printf("%s %s", getenv("WORD"), fgets(line, sizeof line, stdin));
  show_folder("given");
  show_file("given/link");
  use_bytes();
  use_mappings();
  use_names();
  use_signals_and_time();
  use_locks();
  use_controls();
  use_waits();
  return 0;
}
