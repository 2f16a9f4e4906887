#pragma once

#include "drivers/net/socket.hpp"
