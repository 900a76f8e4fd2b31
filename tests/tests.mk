# make test and make lint. docs/testing.md describes them.

.PHONY: test tests test-release lint format

# Each folder of tests/ with a NAME_test.cpp is one executable: build/tests/FOLDER.
TEST_FOLDERS := $(sort $(patsubst tests/%/,%,$(dir $(wildcard tests/*/*_test.cpp))))
TESTS        := $(addprefix $(BUILD)/tests/,$(TEST_FOLDERS))
TEST_FLAGS   := $(COMMON_FLAGS) -Wno-sign-conversion -pthread -DBUILD_FOLDER='"$(BUILD)"'

# The tests, the library under them and a second copy of the command all run under ASan and UBSan. With
# precompiled headers, Clang builds them in less than half of GCC's time.
CHECKED     := $(BUILD)/checked
CHECKED_CXX := $(CLANG) $(TEST_FLAGS) $(SANITIZERS) $(SECTIONS)

$(CHECKED)/%.pch: %.h | test-packages
	$(begin)
	$(CHECKED_CXX) -fpch-instantiate-templates -MD -MP -x c++-header -o $@ $<
$(CHECKED)/tests/%.o: $(UNITS)/tests/%.cpp $(CHECKED)/tests/support/test_headers.pch | $(CALL_LISTS)
	$(begin)
	$(CHECKED_CXX) -include-pch $(CHECKED)/tests/support/test_headers.pch -MMD -MP -c -o $@ $<
$(CHECKED)/%.o: $(UNITS)/%.cpp $(CHECKED)/host/precompiled.pch | $(CALL_LISTS)
	$(begin)
	$(CHECKED_CXX) -include-pch $(CHECKED)/host/precompiled.pch -MMD -MP -c -o $@ $<

$(CHECKED)/libbarecount.a: $(call objects,checked,$(HOST_FOLDERS) $(PORTABLE_FOLDERS) tests/support)
	$(begin)
	rm -f $@ && $(AR) rcsT $@ $^
$(CHECKED)/barecount: $(call objects,checked,host) $(CHECKED)/libbarecount.a
	$(begin)
	$(CHECKED_CXX) -o $@ $^ $(HOST_LIBRARIES)

$(BUILD)/tests/properties: $(call objects,checked,$(FUZZ_BODIES))

$(TESTS): $(BUILD)/tests/%: $(CHECKED)/tests/%.o $(CHECKED)/libbarecount.a
	$(begin)
	$(CHECKED_CXX) -o $@ $(filter %.o,$^) $(filter %.a,$^) $(HOST_LIBRARIES) \
	  -lqrencode -lrapidcheck -lgmock -lgtest_main -lgtest

tests: $(TESTS) $(CHECKED)/barecount
test: all tests
	@tests/run $(TESTS)
test-release: all deb
	@tests/install/release $(BUILD) $(DEB)

# ---- Lint ----

CXX_FILES := $(call sources,kernel host tests,*.cpp) $(call sources,kernel host tests,*.h)
SCRIPTS   := $(shell grep -rlE '^\#!/.*sh$$' .ci host tests) host/packaging/completion.bash

format: | lint-packages
	clang-format -i $(CXX_FILES)
lint: $(patsubst %,tidy/%,$(filter %.cpp,$(CXX_FILES))) tidy/bench/barecount.h | lint-packages
	clang-format --dry-run --Werror $(CXX_FILES)
	shellcheck $(SCRIPTS)

TIDY_FLAGS = $(TEST_FLAGS)
# Clang cannot parse libstdc++ with -mgeneral-regs-only.
TIDY_KERNEL_FLAGS := $(filter-out -mgeneral-regs-only,$(KERNEL_FLAGS)) -Wno-sign-conversion --target=x86_64-linux-gnu
tidy/kernel/machine/arch/%: TIDY_FLAGS = $(TIDY_KERNEL_FLAGS)
tidy/kernel/machine/arch/i386/%: TIDY_FLAGS = $(TIDY_KERNEL_FLAGS) -m32
tidy/bench/barecount.h: TIDY_FLAGS = -x c -std=gnu99 --target=x86_64-linux-gnu -Wall -Wextra -Werror
tidy/%: | lint-packages $(CALL_LISTS)
	@clang-tidy --quiet $* -- $(TIDY_FLAGS) -fno-caret-diagnostics
