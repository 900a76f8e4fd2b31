# libFuzzer over the parsers. docs/internals/testing.md describes the targets.

CLANG        ?= clang++
SANITIZERS   := -fsanitize=address,undefined -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS
SECTIONS     := -ffunction-sections -fdata-sections -fsanitize-address-globals-dead-stripping
FUZZ_SECONDS ?= 300
FUZZ_BODIES  := tests/fuzz/targets tests/fuzz/target tests/pmu/fake_cpu
FUZZ         ?= $(basename $(notdir $(call sources,tests/fuzz/targets,*.cpp))) native_names
FUZZ_FLAGS   := $(COMMON_FLAGS) -w -O1 -gline-tables-only -D_GLIBCXX_ASSERTIONS \
                -DBUILD_FOLDER='"$(BUILD)"' -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all \
                $(SECTIONS)

.PHONY: fuzz

$(BUILD)/fuzz/objects/%.o: $(UNITS)/%.cpp | test-packages $(GENERATED)
	$(begin)
	$(CLANG) $(FUZZ_FLAGS) -MMD -MP -c -o $@ $<
$(BUILD)/fuzz/libparsers.a: $(call objects,fuzz/objects,$(HOST_FOLDERS) $(PORTABLE_FOLDERS))
	$(begin)
	rm -f $@ && $(AR) rcs $@ $^
$(BUILD)/fuzz/fuzzer: $(call objects,fuzz/objects,tests/fuzz/main tests/support/record $(FUZZ_BODIES)) \
                      $(BUILD)/fuzz/libparsers.a
	$(begin)
	$(CLANG) $(FUZZ_FLAGS) -o $@ $^ $(HOST_LIBRARIES)

fuzz: $(addprefix fuzz/,$(FUZZ))
fuzz/%: $(BUILD)/fuzz/fuzzer $(PROGRAMS) $(LIB)/events.bin
	@tests/fuzz/run $< $* $(FUZZ_SECONDS)
