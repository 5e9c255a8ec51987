build_lib_example(
  NAME skyhop-minimal
  SOURCE_FILES skyhop-minimal.cc
  LIBRARIES_TO_LINK ${libskyhop} ${libapplications}
)

build_lib_example(
  NAME skyhop-swarm
  SOURCE_FILES skyhop-swarm.cc
  LIBRARIES_TO_LINK ${libskyhop} ${libaodv} ${libapplications} ${libolsr}
)

build_lib_example(
  NAME skyhop-vehicles
  SOURCE_FILES skyhop-vehicles.cc
  LIBRARIES_TO_LINK ${libskyhop} ${libapplications}
)
