cmake_minimum_required(VERSION 3.20)
project(embed CXX)

find_package(PkgConfig REQUIRED)
pkg_check_modules(proa REQUIRED IMPORTED_TARGET proa)

add_executable(embed main.cc)
target_link_directories(embed PRIVATE ${proa_LIBRARY_DIRS})
target_link_libraries(embed PkgConfig::proa)
