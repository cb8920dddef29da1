/* Holds the qualifiers of one instruction to the rows of virtual/forms.csv. */
#ifndef FENCELINE_INPUT_VIRTUAL_FORMS_H
#define FENCELINE_INPUT_VIRTUAL_FORMS_H

#include "target/dialect.h"

typedef struct Phrase {
    const Processor *processor;
    unsigned version; /* of the file, in tenths */
    const Opname *mnemonic;
    uint64_t words;
    Flaw flaw; /* one that a single word has shown */
} Phrase;

void phrase_add(Phrase *phrase, const Word *word);

/* Gives the record its flaw, if the phrase fits no form. */
void phrase_mark(const Phrase *phrase, Instruction *record);

#endif
