---
- name: Remove what was packed
  ansible.builtin.file:
    path: "{{ packed.path }}"
    state: absent

- name: Gather the accounts
  ansible.builtin.set_fact:
    barecount_summary: |
      {% for host in ansible_play_hosts_all %}
      {{ host }}: {{ hostvars[host].barecount_account }}
      {% endfor %}

- name: Write summary.txt
  ansible.builtin.copy:
    content: "{{ barecount_summary }}"
    dest: "{{ barecount_fetched }}/summary.txt"
    mode: "0644"

- name: Show the summary, and fail if any host did
  ansible.builtin.assert:
    that: ansible_play_hosts_all | map('extract', hostvars, 'barecount_failed') | select | list | length == 0
    success_msg: "{{ barecount_summary.splitlines() }}"
    fail_msg: "{{ barecount_summary.splitlines() }}"
