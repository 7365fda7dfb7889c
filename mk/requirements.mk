# Before anything is compiled, says which libraries are missing or too old.
$(call objects_of,$(SOURCES)) characterizer-if-possible: | $(BUILD)/requirements-met

$(BUILD)/requirements-met:
	@scripts/check-requirements.sh $(ARCH) $(CXX) $(INCLUDES) $(CPPFLAGS) $(CXXFLAGS)
	@mkdir -p $(@D)
	@touch $@

ifeq ($(shell $(PKG_CONFIG) --atleast-version=2.70 glib-2.0 2>/dev/null && echo yes),)
$(BUILD)/obj/%.o: private INCLUDES += -include launcher/plan/glib_2_68.h
endif
