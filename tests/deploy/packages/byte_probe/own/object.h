/* Python has a header of this name too. */
#define SEVEN 7
