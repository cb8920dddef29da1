/* Text that other tools print, written again as llvm-objdump would, for the one reader. */
#ifndef FENCELINE_INPUT_LISTING_TRANSCRIPTS_H
#define FENCELINE_INPUT_LISTING_TRANSCRIPTS_H

#include "input/listing.h"

typedef struct Transcript {
    GString *text;
    GArray *lines;       /* of uint32_t: for each of its lines, that of the input */
    uint32_t line_count; /* of the input's lines, how many belong to listings */
    bool is_log;         /* a compiler's, where most lines are not the listing's */
} Transcript;

Transcript transcript_new(void);
void transcript_clear(Transcript *transcript);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Transcript, transcript_clear)

/* Ends the line that was appended to `text`. */
void transcript_end_line(Transcript *transcript, uint32_t line);

/* A function that is never closed counts as cut off, unless it ends as a function may. */
void transcript_open_function(Transcript *transcript, Text name, uint32_t line);
void transcript_close_function(Transcript *transcript, uint32_t line);

/* The listing takes the text and the lines. */
Listing *transcript_read(Transcript *transcript);

/* Each says whether it found its tool's listing, and if not leaves the transcript empty. */
bool transcribe_debugger(Text text, Transcript *transcript);
bool transcribe_aco(Text text, Transcript *transcript);
bool transcribe_rga(Text text, Transcript *transcript);
bool transcribe_rga_csv(Text text, Transcript *transcript);

/* Copies a listing with its data as instructions. `targets` has each function's, or NULL. */
void transcribe_data(const Listing *listing, const Processor *const *targets,
                     Transcript *transcript);

#endif
