engine_sources += files('estimate.cpp', 'hiry.cpp', 'partition.cpp', 'partition_order.cpp', 'sweep.cpp')
