#pragma once

#include "boards/benchtop/inputs.hpp"
#include "boards/instruments/line_server.hpp"

namespace beambench::emulator {

/// An oscilloscope like LeCroy's WaveRunner, which speaks VICP. `inputs` must outlive it.
[[nodiscard]] LineServer::ByteHandler emulateLecroy(Inputs& inputs);

}  // namespace beambench::emulator
