// The scripts of this folder are joined in the order of their names, and share one scope.
// This one starts the page and draws its frame.
"use strict";
