// Precompiled. Each file still includes what it uses.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "tools/pch/tools_pch.hpp"
