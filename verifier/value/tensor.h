/* The tile that a tensor copy moves, from the values of its descriptor.
 *
 *     address 0x400, elements of 4 bytes, a tile of 64 by 2      512 bytes from 0x400
 */
#ifndef FENCELINE_VALUE_TENSOR_H
#define FENCELINE_VALUE_TENSOR_H

#include "target/lds_form.h"
#include "value/footprint.h"
#include "value/values.h"

ValueId tensor_field(Values *values, Site site, TensorFieldId id);

Shape tensor_shape(Values *values, Site site);

#endif
