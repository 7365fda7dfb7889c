LIBS += -lnettle
