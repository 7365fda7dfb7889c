LIBS += -ldeflate $(if $(filter x86_64,$(ARCH)),-lZydis)
