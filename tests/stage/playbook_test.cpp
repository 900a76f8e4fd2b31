// The Ansible playbook, on guests that have neither barecount's libraries nor its command in their path.
#include <fmt/core.h>

#include <deque>

#include "tests/stage/server.h"
#include "tests/support/assemble.h"
#include "tests/support/expect.h"

namespace barecount::testing {
namespace {

class Playbook : public ::testing::Test {
 protected:
  void SetUp() override {
    SKIP_UNLESS_FULL();
    assemble(folder / "mine", 64, "mov ecx, 1000\nagain: dec ecx\njnz again\nEXIT 0");
  }

  void make_disk(const std::optional<KeyPair>& enrolled = {}) { disk.emplace(enrolled, /*has_python=*/true); }

  Server& add_server(const std::string& name) {
    Server& server = servers.emplace_back(*disk);
    server.power_on();
    server.wait_for_linux();
    server.output_of("rm -r /opt");
    inventory += fmt::format("{} ansible_host=127.0.0.1 ansible_port={}\n", name, server.port());
    return server;
  }

  Finished play(const std::string& variables) {
    write_file(folder / "hosts", inventory +
                                     "[all:vars]\nansible_user=root\nansible_become=false\n"
                                     "ansible_python_interpreter=/usr/bin/python3\n");
    Process ansible{
        {{"ansible-playbook", "-i", "hosts", absolute(Path{"host/ansible/count.yml"}), "-e",
          "barecount_results=results barecount_files=mine barecount_batch=2 barecount_wait=900 "
          "barecount_image=--reference barecount_selection='./mine -e instructions -r 1' barecount_command=" +
              absolute(Path{BUILD_FOLDER "/barecount"}).string() + ' ' + variables},
         {"ANSIBLE_SSH_ARGS=" + shell_quoted(disk->ssh_options()), "ANSIBLE_PIPELINING=1",
          "ANSIBLE_TIMEOUT=60", "ANSIBLE_SSH_TRANSFER_METHOD=piped",
          "ANSIBLE_HOME=" + (folder / "home").string(), "LC_ALL=C.UTF-8", "PWD=" + folder.path().string()},
         folder.path()}};
    std::string output;
    for (const auto deadline = Clock::now() + 4 * kTimeLimit; Clock::now() < deadline;) {
      for (Server& server : servers) server.listen();
      const std::optional<std::string> more = ansible.read(Clock::now() + std::chrono::milliseconds{200});
      if (more == "") break;
      output += more.value_or("");
    }
    return {ansible.end(), output, ansible.errors()};
  }

  TemporaryFolder folder;
  std::optional<ServerDisk> disk;
  std::deque<Server> servers;
  std::string inventory;
};

TEST_F(Playbook, BringsBackTwoHostsResultsAndAnAccountOfTheThird) {
  make_disk();
  add_server("first");
  add_server("full").run("dd if=/dev/zero of=/boot/efi/ballast bs=1M");
  add_server("last");
  Words before;
  for (const Server& server : servers) before.push_back(server.boot_state());

  const Finished unasked = play("");
  EXPECT_NE(unasked.status, 0);
  EXPECT_TRUE(has(unasked.output, "Nothing was done"));
  EXPECT_FALSE(exists(folder / "results"));

  const Finished played = play("barecount_reboot=yes");
  EXPECT_NE(played.status, 0);
  ASSERT_TRUE(exists(folder / "results/summary.txt")) << played.output << played.errors;
  const std::string summary = read_text(folder / "results/summary.txt");
  EXPECT_TRUE(has(summary, "full: failed at \"Stage the image\": barecount: /boot/efi has "));
  EXPECT_TRUE(has(summary, "KiB free, and this needs"));
  EXPECT_EQ(files_in(folder / "results").size(), 2U + 1);
  for (const std::string name : {"first", "last"}) {
    EXPECT_TRUE(has(summary, name + ": done"));
    const Results results = results_of("read", {folder / "results" / (name + ".jsonl")});
    const std::vector<Record> machines = results.all("machine");
    ASSERT_EQ(machines.size(), 2U);
    EXPECT_EQ(machines[0].text("firmware"), "uefi");
    EXPECT_EQ(machines[1].text("source"), "linux");
    for (const Record& machine : machines) EXPECT_EQ(machine.text("label"), name);
    EXPECT_EQ(results.only("reference").number("instructions"), 1 + 2 * 1000 + 3);
  }
  for (size_t index = 0; index < servers.size(); ++index) {
    EXPECT_EQ(servers[index].boot_state(), before[index]);
    EXPECT_EQ(servers[index].output_of("ls -A /var/tmp"), "");
  }
}

TEST_F(Playbook, TakesAHostsOwnShimAndErasesWhatItGivesUp) {
  const KeyPair key = make_key(folder, "barecount");
  make_disk(key);
  add_server("secure");
  add_server("stuck").output_of("printf '#!/bin/sh\\nexit 1' >/sbin/shutdown");
  const Finished played =
      play("barecount_reboot=yes barecount_image='" +
           shell_quoted(key.after({"--reference", "--shim", "--env", "TOKEN=in-the-plan"})) + "'");
  ASSERT_TRUE(exists(folder / "results/summary.txt")) << played.output << played.errors;
  const std::string summary = read_text(folder / "results/summary.txt");
  EXPECT_TRUE(has(summary, "secure: done"));
  EXPECT_TRUE(has(summary, "stuck: failed at \"Reboot") && has(summary, "; the boot was cancelled"))
      << summary;
  for (const Server& server : servers) {
    EXPECT_TRUE(has(server.output_of("cat /sys/firmware/efi/efivars/SbatLevelRT-*"), "2024010900"));
    EXPECT_EQ(server.copies_on_partition("in-the-plan"), 0U);
    EXPECT_EQ(server.output_of("ls -A /var/tmp; ls /boot/efi/EFI"), "BOOT\ndebian\n");
  }
}

// Each is a batch of its own, and nothing listens on its port.
TEST_F(Playbook, GoesOnPastHostsThatCannotBeReached) {
  make_disk();
  const Server one{*disk}, two{*disk};
  inventory =
      fmt::format("one ansible_host=127.0.0.1 ansible_port={}\ntwo ansible_host=127.0.0.1 ansible_port={}\n",
                  one.port(), two.port());
  const Finished played = play("barecount_reboot=yes barecount_batch=1");
  EXPECT_NE(played.status, 0);
  ASSERT_TRUE(exists(folder / "results/summary.txt")) << played.output << played.errors;
  const std::string summary = read_text(folder / "results/summary.txt");
  for (const std::string name : {"one", "two"})
    EXPECT_TRUE(has(summary, name + ": failed at \"Reach the host\": "));
  EXPECT_TRUE(has(summary, "Connection refused"));
}

}  // namespace
}  // namespace barecount::testing
