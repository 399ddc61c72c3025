#version 450
// Model-written. It has no branch, array, struct or matrix, so it meets none of the bugs in mock-compiler.sh.
// glslangValidator --target-env vulkan1.1 plain.frag -o plain.frag.spv
layout(location = 0) out vec4 colour;

void main() { colour = vec4(floor(gl_FragCoord.xy) / 255.0, 0.0, 1.0); }
