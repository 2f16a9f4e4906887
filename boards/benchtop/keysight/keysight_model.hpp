#pragma once

#include "boards/benchtop/inputs.hpp"
#include "boards/instruments/line_server.hpp"

namespace beambench::emulator {

/// An oscilloscope like Keysight's InfiniiVision DSO-X 3104T. `inputs` must outlive it.
[[nodiscard]] LineServer::ByteHandler emulateKeysight(Inputs& inputs);

}  // namespace beambench::emulator
