# Selects one ns-3 installation: NS3_PREFIX (a CMake or environment variable) if it is set, else the
# first in CMAKE_PREFIX_PATH or the system's prefixes. ns-3's own CMake and pkg-config files are
# broken in Debian's and PyPI's packages, so they are not used. Sets:
#
#   NS3_INCLUDE_DIR   the directory that contains ns3/
#   ns3_libraries     absolute paths, all of one release and build profile
#   ns3_release       the minor version, such as 49
#   ns3_definitions   the assertion and log macros that the libraries were compiled with

set(NS3_PREFIX "$ENV{NS3_PREFIX}" CACHE STRING "An ns-3 install prefix or built source tree")
if(NS3_PREFIX)
  unset(NS3_INCLUDE_DIR CACHE)
  if(IS_ABSOLUTE "${NS3_PREFIX}")
    find_path(NS3_INCLUDE_DIR ns3/core-module.h NO_DEFAULT_PATH
              PATHS "${NS3_PREFIX}/include" "${NS3_PREFIX}/build/include")
  endif()
  if(NOT NS3_INCLUDE_DIR)
    message(FATAL_ERROR "NS3_PREFIX=${NS3_PREFIX} must be the absolute path of a directory with "
                        "include/ns3/core-module.h or build/include/ns3/core-module.h.")
  endif()
else()
  find_path(NS3_INCLUDE_DIR ns3/core-module.h)
  if(NOT NS3_INCLUDE_DIR)
    message(FATAL_ERROR "ns-3 is not installed. On Debian: apt install libns3-dev. "
                        "For one that is elsewhere, set NS3_PREFIX.")
  endif()
endif()
get_filename_component(prefix "${NS3_INCLUDE_DIR}" DIRECTORY)

# A library is named libns3[.RELEASE|-dev]-MODULE[-PROFILE].so. The fastest profile is preferred.
set(core_libraries "")
foreach(profile -optimized -release "" -default "-*")
  file(GLOB matches "${prefix}/lib*/libns3*-core${profile}.so"
       "${prefix}/lib/${CMAKE_LIBRARY_ARCHITECTURE}/libns3*-core${profile}.so")
  list(APPEND core_libraries ${matches})
endforeach()
if(NOT core_libraries)
  message(FATAL_ERROR "The ns-3 in ${prefix} has no shared library libns3*-core*.so. Build it first.")
endif()
set(library_stems ${core_libraries})
list(TRANSFORM library_stems REPLACE "^.*/(libns3[^/]*)-core[^/]*$" "\\1")
list(REMOVE_DUPLICATES library_stems)
list(LENGTH library_stems release_count)
if(release_count GREATER 1)
  message(FATAL_ERROR "${prefix} has libraries of several ns-3 releases (${library_stems}) and "
                      "headers of only one. Install each release in its own prefix.")
endif()
list(GET core_libraries 0 core_library)

# Debian has the release in the target of the symbolic link: libns3-core.so.37.
get_filename_component(core_file "${core_library}" REALPATH)
if(core_file MATCHES "/libns3\\.([0-9]+)[^/]*$")
  set(ns3_release ${CMAKE_MATCH_1})
elseif(core_file MATCHES "\\.so\\.([0-9]+)[^/]*$")
  set(ns3_release ${CMAKE_MATCH_1})
else()
  set(ns3_release 999) # ns-3-dev
endif()
if(ns3_release LESS 37)
  message(FATAL_ERROR "${core_library} is of ns-3.${ns3_release}; 3.37 or later is required.")
endif()

set(ns3_libraries "")
foreach(name aodv dsdv dsr olsr applications flow-monitor internet traffic-control wifi energy
             propagation mobility network core)
  string(REGEX REPLACE "-core([^/]*)$" "-${name}\\1" library "${core_library}")
  if(NOT EXISTS "${library}")
    message(FATAL_ERROR "The ns-3 in ${prefix} lacks its module ${name}: there is no ${library}.")
  endif()
  list(APPEND ns3_libraries "${library}")
endforeach()

# These macros change inline functions and the size of UdpClient, and no installed header records
# them. Each is detected by a string literal that the core library contains only if it was defined.
set(ns3_definitions "")
file(STRINGS "${core_library}" literals REGEX "(assert|NS_ASSERT) failed[.,] cond=| matches \\*$")
if(literals MATCHES "failed[.,] cond=")
  list(APPEND ns3_definitions NS3_ASSERT_ENABLE)
endif()
if(literals MATCHES " matches \\*")
  list(APPEND ns3_definitions NS3_LOG_ENABLE)
endif()
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${core_library}")
message(STATUS "Using ${core_library} with definitions: ${ns3_definitions}")

# Writes directory/ns3/NAME for each of the selected ns-3's headers and each header after
# `directory`. A NAME that only another ns-3 on the compiler's search path has becomes an #error,
# since the compiler would otherwise fall back to that release's file.
function(write_forwarding_headers directory)
  set(names "")
  foreach(search_directory "${NS3_INCLUDE_DIR}" "${directory}" ${CMAKE_CXX_IMPLICIT_INCLUDE_DIRECTORIES})
    file(GLOB matches RELATIVE "${search_directory}/ns3" "${search_directory}/ns3/*.h")
    list(APPEND names ${matches})
  endforeach()
  list(REMOVE_DUPLICATES names)
  foreach(header ${ARGN})
    get_filename_component(name "${header}" NAME)
    list(REMOVE_ITEM names "${name}")
    file(CONFIGURE OUTPUT "${directory}/ns3/${name}" CONTENT "#include \"${header}\"\n")
  endforeach()
  foreach(name ${names})
    if(EXISTS "${NS3_INCLUDE_DIR}/ns3/${name}")
      set(content "#pragma GCC system_header\n#include \"${NS3_INCLUDE_DIR}/ns3/${name}\"\n")
    else()
      set(content "#error \"ns3/${name} is not a header of the ns-3 in ${NS3_INCLUDE_DIR}\"\n")
    endif()
    file(CONFIGURE OUTPUT "${directory}/ns3/${name}" CONTENT "${content}")
  endforeach()
endfunction()
