// Precompiled. Each file still includes what it uses.
#include <nlohmann/json.hpp>

#include "engine/pch/engine_pch.hpp"
