// The step at the heart of every convolution and matrix product: each lane of a vector of sums
// takes the products of some inputs with as many weights.
#ifndef TENSORMORPH_KERNELS_TARGET_MICROKERNEL_H
#define TENSORMORPH_KERNELS_TARGET_MICROKERNEL_H

#include "plugin/kernels/target/target.h"
#include "plugin/tosa/types.h"

enum { MaxTileRows = 8, MaxTileVectors = 8, MaxAccumulators = MaxTileRows * MaxTileVectors };

// What is taken from an input before it is multiplied.
typedef enum {
  InputCentred,  // its zero point
  InputUnsigned, // the lowest number of its type
  InputSigned,   // nothing
} InputForm;

typedef struct {
  const char *name;

  // Where it applies.
  Element input, weights;
  const char *extension; // that the target must have, or NULL

  // The instruction: LLVM's intrinsic for 4, 8 and 16 lanes, or none if plain arithmetic spells it.
  const char *intrinsics[3];
  const char *rounder; // one that rounds a whole vector of floats to factors, or none
  Element factor, sum; // in registers
  InputForm inputForm;
  bool saturates; // so its weights need the spills of ir/spills.h
  bool pairsRows; // a vector of sums is two rows by two columns, and takes two groups of each

  // The packed layout: [panel][step][column][group].
  int group; // products that a lane takes in one step

  // The tile, which fills the registers with sums and one step's weights.
  int spareRegisters;
  int mostUnrolledSums; // a larger tile has no registers for several steps at once
} Microkernel;

// What a microkernel must be able to do with the weights.
typedef enum {
  WeightsAsTheyAre,
  WeightsWidened, // for room to take a zero point off
  WeightsWithSpills,
} WeightForm;

// The first row that applies, or NULL.
const Microkernel *findMicrokernel(const Settings *settings, Element input, Element weights,
                                   WeightForm form);

// The first row with an instruction for signed integers that fill a word, or NULL.
const Microkernel *findBlockMicrokernel(const Settings *settings);

// Its position in microkernels.def.
int microkernelRow(const Microkernel *microkernel);

const char *intrinsicFor(const Microkernel *microkernel, int lanes);

#endif
