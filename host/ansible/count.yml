---
# Counts the same programs under Linux and with no OS on each host, which it reboots. docs/many-machines.md
# gives the variables.
- name: Prepare what every host gets
  hosts: all
  gather_facts: false
  become: false
  any_errors_fatal: true
  strategy: linear  # Only then does run_once hold.
  tasks:
    - name: Prepare on this machine  # noqa: run-once[task]
      ansible.builtin.import_tasks: tasks/prepare.yml
      delegate_to: localhost
      run_once: true

- name: Count on each host
  hosts: all
  gather_facts: false
  become: true
  serial: "{{ barecount_batch | default(1) }}"
  # Ansible gives up on all later batches once one has failed whole, so no host may count as failed here.
  ignore_unreachable: true
  tasks:
    - name: Count, or note why not
      block:
        - name: Count
          ansible.builtin.import_tasks: tasks/count.yml
      rescue:
        - name: Note the failure
          ansible.builtin.import_tasks: tasks/give_up.yml
      always:
        # It stays if it may hold results that have not been fetched, or is still needed to collect them.
        - name: Remove the command from the host
          ansible.builtin.file:
            path: "{{ folder.path }}"
            state: absent
          when: folder.path is defined and not barecount_keeps_folder | default(false)
          failed_when: false

- name: Give an account of each host
  hosts: all
  gather_facts: false
  become: false
  strategy: linear
  tasks:
    - name: Sum up on this machine  # noqa: run-once[task]
      ansible.builtin.import_tasks: tasks/sum_up.yml
      delegate_to: localhost
      run_once: true
