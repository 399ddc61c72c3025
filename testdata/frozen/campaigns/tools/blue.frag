#version 450
// Model-written. It is hunt/plain.frag with blue added, and stands in for a miscompilation of that.
// glslangValidator --target-env vulkan1.1 blue.frag -o blue.frag.spv
layout(location = 0) out vec4 colour;

void main() { colour = vec4(floor(gl_FragCoord.xy) / 255.0, 1.0, 1.0); }
