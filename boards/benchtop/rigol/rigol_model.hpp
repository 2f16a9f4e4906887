#pragma once

#include "boards/benchtop/inputs.hpp"
#include "boards/instruments/line_server.hpp"

namespace beambench::emulator {

/// An oscilloscope like Rigol's DS1054Z, with an external trigger input. `inputs` must outlive it.
[[nodiscard]] LineServer::ByteHandler emulateRigol(Inputs& inputs);

}  // namespace beambench::emulator
