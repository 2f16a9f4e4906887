#pragma once

// The kernels, as the graph sees them. Vitis compiles the graph in an older C++ than the kernels, in which AMD's
// vector classes are empty. So the graph must include no other header of this folder.

#include <adf.h>

void meStage1(input_pktstream* in, output_cascade<accfloat>* out);
void meStage2(input_cascade<accfloat>* in, output_cascade<accfloat>* out);
void meStage3(input_cascade<accfloat>* in, output_cascade<accfloat>* out);
void meStage4(input_cascade<accfloat>* in, output_cascade<accfloat>* out);
void meStage5(input_cascade<accfloat>* in, output_pktstream* out);
