---
- name: Note the step and the cause
  ansible.builtin.set_fact:
    barecount_failed: true
    barecount_account: >-
      failed at "{{ ansible_failed_task.name }}":
      {{ ansible_failed_result.stderr | default(ansible_failed_result.msg | default('no cause given'), true)
         | trim | replace('\n', '; ') }}
      {{- '; once it is back, run ' ~ folder.path ~ '/.barecount/command/barecount collect on it'
          if rebooted is defined and collected.rc is not defined else
          '; its results are in ' ~ folder.path ~ '/.barecount' if rebooted is defined else '' }}

# If the reboot was refused, the image would otherwise run at some later one.
- name: Take back what was staged
  ansible.builtin.command:
    argv: >-
      {{ ['command/barecount', 'collect', '--label', inventory_hostname, '-o', 'no-os.jsonl']
         + (['--esp', barecount_esp] if barecount_esp is defined else []) }}
    chdir: "{{ folder.path }}/.barecount"
  register: taken_back
  when: staged.rc | default(1) == 0 and not rebooted.rebooted | default(false)
  changed_when: true
  failed_when: false

- name: Note that nothing is staged there
  ansible.builtin.set_fact:
    barecount_account: "{{ barecount_account | regex_replace('; once it is back.*', '; the boot was cancelled') }}"
  when: taken_back.rc is defined
