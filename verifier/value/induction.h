/* Induction variables, as in scalar evolution. A loop phi that comes round with a constant added
 * is the recurrence {base, +, step}. An exit that every trip passes, and that compares such
 * recurrences, gives the number of trips in closed form.
 *
 *     i = phi(0, i + 4), and back while i + 4 < 64       {0, +, 4}, for 16 trips
 */
#ifndef FENCELINE_VALUE_INDUCTION_H
#define FENCELINE_VALUE_INDUCTION_H

#include "value/values.h"

/* Turns those phis into SSA_INDUCTION, in each loop whose trips are bounded. */
void find_induction_variables(Values *values);

#endif
