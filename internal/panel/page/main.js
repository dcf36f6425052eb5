// Each module runs one <section> of index.html. To add one, see followKernel in follow.js.
import "./approvals.js";
import "./kernels.js";
import "./calls.js";
import "./check.js";
import "./activity.js";
import "./gallery.js";
import "./variables.js";
