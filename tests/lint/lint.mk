# make lint and make format. docs/internals/testing.md describes them.

.PHONY: lint format lint-includes

LINT      := $(BUILD)/lint
CXX_FILES := $(filter-out tests/released/programs/%, \
               $(call sources,boot kernel host tests,*.cpp) $(call sources,boot kernel host tests,*.h))
SCRIPTS   := $(shell grep -rlE '^\#!/.*sh$$' .ci host tests) host/packaging/completion.bash

lint: lint-includes $(patsubst %,$(LINT)/%.passed,format scripts playbook markers $(call folders,tests host kernel boot))
lint/%: $(LINT)/%.passed ;

lint-includes:
	tests/lint/includes
$(LINT)/format.passed: $(CXX_FILES) $(LINT)/settings
	$(begin)
	clang-format --dry-run --Werror $(if $(filter %/settings,$?),$(CXX_FILES),$?)
	touch $@
$(LINT)/scripts.passed: $(SCRIPTS) $(LINT)/settings
	$(begin)
	shellcheck $(SCRIPTS)
	touch $@
$(LINT)/playbook.passed: $(call sources,host/ansible,*.yml) $(LINT)/settings
	$(begin)
	ANSIBLE_INVENTORY=localhost, ansible-lint --offline --nocolor -q $(filter %.yml,$^) </dev/null
	touch $@
format: | lint-packages
	clang-format -i $(CXX_FILES)

TIDY_FLAGS = $(TEST_FLAGS)
# Clang cannot parse libstdc++ with -mgeneral-regs-only.
TIDY_KERNEL_FLAGS := $(filter-out -mgeneral-regs-only,$(KERNEL_FLAGS)) -Wno-sign-conversion --target=x86_64-linux-gnu
$(LINT)/boot/uefi.passed $(LINT)/tests/stick/firmware.passed: TIDY_FLAGS = $(TIDY_KERNEL_FLAGS)
$(LINT)/kernel/machine/arch%passed: TIDY_FLAGS = $(TIDY_KERNEL_FLAGS)
$(LINT)/kernel/machine/arch/i386.passed: TIDY_FLAGS = $(TIDY_KERNEL_FLAGS) -m32

# A change to the checks, or to the flags, lints everything again.
$(LINT)/settings: always | lint-packages
	@$(call write_if_changed,{ echo $(filter-out -Werror,$(TEST_FLAGS) $(TIDY_KERNEL_FLAGS)); clang-tidy --version; \
	  tail .clang-format .clang-tidy $(call sources,kernel host tests,.clang-tidy) tests/lint/lint.mk tests/lint/tidy -n +1; })

.SECONDEXPANSION:
$(LINT)/%.passed: $(UNITS)/%.cpp $$(call members,$$*) $(LINT)/settings | $(GENERATED)
	$(begin)
	tests/lint/tidy $@ $(call members,$*) -- $(TIDY_FLAGS) -Werror
$(LINT)/markers.passed: bench/barecount.h $(LINT)/settings
	$(begin)
	clang-tidy --quiet $< -- -x c -std=gnu99 --target=x86_64-linux-gnu -Wall -Wextra -Werror -fno-caret-diagnostics
	touch $@
