---
# A host that cannot be reached raises no failure, so each step that others depend on is followed by a check.
- name: Make a folder that outlasts the reboot
  ansible.builtin.tempfile:
    state: directory
    path: "{{ barecount_host_folder | default('/var/tmp') }}"
    prefix: barecount.
  register: folder

- name: Reach the host
  ansible.builtin.fail:
    msg: "{{ folder.msg }}"
  when: folder is unreachable

- name: Copy the command, the image and the programs
  ansible.builtin.copy:
    src: "{{ packed.path }}/all.tar.gz"
    dest: "{{ folder.path }}/.all.tar.gz"
    mode: "0600"

# The unarchive module needs GNU tar on the host.
- name: Unpack them
  ansible.builtin.command:
    argv:
      - "{{ ansible_python_interpreter | default(ansible_facts.discovered_interpreter_python, true)
         | regex_replace('^auto.*', ansible_facts.discovered_interpreter_python | default('python3')) }}"
      - -c
      - import tarfile; tarfile.open(".all.tar.gz").extractall()
    chdir: "{{ folder.path }}"
  changed_when: true

# Status 1 says that a benchmark failed. The other counts stand.
- name: Count under Linux
  ansible.builtin.command:
    cmd: >-
      .barecount/command/barecount linux --label {{ inventory_hostname | quote }} -o .barecount/linux.jsonl
      {{ barecount_selection | default('quick') }}
    chdir: "{{ folder.path }}"
  register: linux
  changed_when: true
  failed_when: linux.rc not in [0, 1]

- name: Keep the host until it is counted
  ansible.builtin.fail:
    msg: "{{ linux.msg }}"
  when: linux is unreachable

- name: Stage the image
  ansible.builtin.command:
    argv: "{{ ['command/barecount', 'stage', '--from', 'staged'] + esp }}"
    chdir: "{{ folder.path }}/.barecount"
  vars: &esp
    esp: "{{ ['--esp', barecount_esp] if barecount_esp is defined else [] }}"
  register: staged
  changed_when: true

- name: Keep the host until it is staged
  ansible.builtin.fail:
    msg: "{{ staged.msg }}"
  when: staged is unreachable

- name: Reboot into the image, and wait for Linux to come back
  ansible.builtin.reboot:
    msg: barecount measures this machine once with no OS
    reboot_timeout: "{{ barecount_wait | default(3600) }}"
  register: rebooted

- name: Collect
  ansible.builtin.command:
    argv: "{{ ['command/barecount', 'collect', '--label', inventory_hostname, '-o', 'no-os.jsonl'] + esp }}"
    chdir: "{{ folder.path }}/.barecount"
  vars: *esp
  register: collected
  changed_when: true
  failed_when: collected.rc not in [0, 1]

- name: Keep the host until it is collected
  ansible.builtin.fail:
    msg: "{{ collected.msg }}"
  when: collected is unreachable

- name: Put both runs in one file
  ansible.builtin.shell:
    cmd: for run in no-os.jsonl linux.jsonl; do if [ -f "$run" ]; then cat "$run" || exit; fi; done >both.jsonl
    chdir: "{{ folder.path }}/.barecount"
  changed_when: true

- name: Fetch the results
  ansible.builtin.fetch:
    src: "{{ folder.path }}/.barecount/both.jsonl"
    dest: "{{ barecount_fetched }}/{{ inventory_hostname }}.jsonl"
    flat: true
  register: fetched

- name: Keep the host until the results are fetched
  ansible.builtin.fail:
    msg: "{{ fetched.msg }}"
  when: fetched is unreachable

- name: Note the outcome
  ansible.builtin.set_fact:
    barecount_failed: "{{ problems | length > 0 }}"
    barecount_account: >-
      {{ (['incomplete' if problems else 'done', 'results in ' ~ fetched.dest] + problems) | join('; ') }}
  vars:
    problems: "{{ (linux.stderr_lines if linux.rc else []) + (collected.stderr_lines if collected.rc else []) }}"
