#ifndef TENSORMORPH_PLUGIN_H
#define TENSORMORPH_PLUGIN_H

#ifdef __cplusplus
extern "C" {
#endif

void registerTensorMorphPasses(void);

#ifdef __cplusplus
}
#endif
#endif
