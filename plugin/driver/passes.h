// The passes that turn TOSA into TOSA.
#ifndef TENSORMORPH_DRIVER_PASSES_H
#define TENSORMORPH_DRIVER_PASSES_H

void registerRewritePasses(void);
void registerShapePasses(void);
void registerWeightPasses(void);
void registerFunctionPasses(void);
void registerCheckLimitsPass(void);

#endif
