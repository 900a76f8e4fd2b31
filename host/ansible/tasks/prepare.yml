---
- name: Ask before anything is rebooted
  ansible.builtin.pause:
    prompt: "This reboots {{ ansible_play_hosts_all | join(', ') }}. Type yes to go on"
  register: answer
  when: barecount_reboot is not defined

- name: Stop without a yes
  ansible.builtin.assert:
    that: barecount_reboot | default(answer.user_input | default('')) | string | trim | lower in ['yes', 'true']
    fail_msg: Nothing was done. Answer yes, or give -e barecount_reboot=yes
    quiet: true

- name: Make a folder to pack
  ansible.builtin.tempfile:
    state: directory
    prefix: barecount.
  register: packed

- name: Settle the paths
  ansible.builtin.set_fact:
    barecount_here: "{{ lookup('env', 'PWD') }}"
    barecount_fetched: >-
      {{ [lookup('env', 'PWD'), barecount_results | default('barecount-%Y%m%d-%H%M%S' | strftime) | expanduser]
         | path_join }}
    barecount_program: "{{ barecount_command | default('barecount') | expanduser }}"

- name: Pack, or leave nothing behind
  block:
    # The image is built and signed here, so a mistake shows before any reboot, and no host sees the key.
    - name: Write the image
      ansible.builtin.command:
        cmd: >-
          {{ barecount_program | quote }} image --format staged -o {{ packed.path | quote }}/staged
          {{ barecount_image | default('') }} {{ barecount_selection | default('quick') }}
        chdir: "{{ barecount_here }}"
      changed_when: true

    - name: Copy the command and its libraries
      ansible.builtin.command:
        argv: ["{{ playbook_dir }}/write-portable", "{{ barecount_program }}", "{{ packed.path }}/command"]
        chdir: "{{ barecount_here }}"
      changed_when: true

    - name: Pack those and the programs  # noqa command-instead-of-module
      ansible.builtin.command:
        cmd: >-
          tar --create --gzip --dereference --hard-dereference --owner=0 --group=0
          --file {{ packed.path | quote }}/all.tar.gz {{ barecount_files | default('') }}
          --directory {{ packed.path | quote }} --transform 's,^\(staged\|command\),.barecount/&,' staged command
        chdir: "{{ barecount_here }}"
      changed_when: true

    - name: Make the folder for the results
      ansible.builtin.file:
        path: "{{ barecount_fetched }}"
        state: directory
        mode: u+rwx
  rescue:
    - name: Remove what was packed
      ansible.builtin.file:
        path: "{{ packed.path }}"
        state: absent

    - name: Stop before any host is touched
      ansible.builtin.fail:
        msg: "{{ ansible_failed_result.stderr | default(ansible_failed_result.msg, true) }}"
