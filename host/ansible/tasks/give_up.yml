---
- name: Note the step and the cause
  ansible.builtin.set_fact:
    barecount_failed: true
    barecount_account: >-
      failed at "{{ ansible_failed_task.name }}":
      {{ ansible_failed_result.stderr | default(ansible_failed_result.msg | default('no cause given'), true)
         | trim | replace('\n', '; ') }}
    # A `stage` that fails by itself leaves nothing. One that was killed, or whose answer was lost, may have.
    barecount_was_staged: "{{ staged is defined and staged.rc | default(0) not in [1, 2] }}"
    barecount_esp_option: "{{ ['--esp', barecount_esp] if barecount_esp is defined else [] }}"

# The image would otherwise run at some later reboot, and the user's files would stay on the partition.
- name: Take back what was staged
  ansible.builtin.command:
    argv: >-
      {{ ['command/barecount', 'collect', '--label', inventory_hostname, '-o', 'no-os.jsonl'] + barecount_esp_option }}
    chdir: "{{ folder.path }}/.barecount"
  register: taken_back
  when: barecount_was_staged and collected.rc | default(2) not in [0, 1]
  changed_when: true
  failed_when: false

- name: Note what is left there
  ansible.builtin.set_fact:
    barecount_keeps_folder: "{{ not (is_cancelled | bool) }}"
    barecount_account: >-
      {{ barecount_account }};
      {{ 'the boot was cancelled' if is_cancelled | bool else
         'its results are in ' ~ folder.path ~ '/.barecount' if is_erased | bool else
         'it is still staged: once it is back, run '
         ~ ([folder.path ~ '/.barecount/command/barecount', 'collect'] + barecount_esp_option) | map('quote') | join(' ')
         ~ ' on it' }}
  vars:
    said: "{{ taken_back.stderr | default('') }}"
    is_erased: >-
      {{ collected.rc | default(2) in [0, 1] or taken_back.rc | default(2) in [0, 1] or 'nothing is staged' in said }}
    is_cancelled: "{{ is_erased | bool and (rebooted is not defined or 'now cancelled' in said) }}"
  when: barecount_was_staged
