/// \file
/// Stands in for the driver API's header, which kernel files include from
/// habit.

#pragma once
#pragma clang system_header

#include <stdint.h>
