# make bench. docs/speed.md gives the method. ROWS='model boot' chooses rows.

.PHONY: bench bench-packages
bench-packages: test-packages
	@.ci/install-packages linux-perf

SPEED_SOURCES := $(wildcard tests/speed/*.cpp) $(patsubst %,tests/support/%.cpp,assemble command record)
$(BUILD)/host/tests/%: private HOST_FLAGS += -DBUILD_FOLDER='"$(BUILD)"'
$(call objects,host,$(SPEED_SOURCES)): | bench-packages
$(BUILD)/tests/speed: $(call objects,host,$(SPEED_SOURCES)) $(BUILD)/libbarecount.a
	@mkdir -p $(@D)
	$(CXX) $(HOST_FLAGS) -o $@ $^ $(HOST_LIBRARIES) -lgtest

bench: all $(BUILD)/tests/speed
	@$(BUILD)/tests/speed $(ROWS)
