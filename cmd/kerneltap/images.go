package main

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kerneltap/kerneltap/internal/base/fault"
	"github.com/kerneltap/kerneltap/internal/image/imaging"
	"github.com/kerneltap/kerneltap/internal/kernel"
	"github.com/kerneltap/kerneltap/internal/tool"
	"github.com/kerneltap/kerneltap/internal/tool/live"
)

var _ = register((*app).imagesCommand)

func (a *app) imagesCommand() *cobra.Command {
	var folder string
	var follow bool
	command := a.toolCommand(toolSpec{
		use: "images", short: "List or save a kernel's plots", tool: live.GetImages,
		run: func(ctx context.Context, session *tool.Session, arguments map[string]any) error {
			if follow && arguments["variable"] != nil {
				return fault.New(fault.InvalidInput, "Give --follow or --variable, not both.")
			}
			if folder != "" {
				if err := os.MkdirAll(folder, 0o777); err != nil {
					return fault.New(fault.StoreError, "Cannot use the folder given to --save: %v.", err)
				}
			}
			show := func(result tool.Result) error {
				if err := a.saveImages(ctx, session, folder, result); err != nil {
					return err
				}
				return a.printLive(result)
			}
			first := session.Call(ctx, live.GetImages, arguments)
			if !follow || first.Kernel == "" || first.Err != nil || len(imagesOf(first)) > 0 {
				if err := show(first); err != nil || !follow {
					return err
				}
			}
			var seen uint64
			return a.follow(ctx, session, first, func(target *kernel.Kernel) error {
				latest := target.History.Summary().ImageSeq
				if latest == seen {
					return nil
				}
				seen = latest
				if result := session.Call(ctx, live.GetImages, map[string]any{"kernel": target.ID}); len(imagesOf(result)) > 0 {
					return show(result)
				}
				return nil
			})
		},
	})
	command.Flags().StringVar(&folder, "save", "", "write each image to this `folder`, named by its id")
	command.Flags().BoolVar(&follow, "follow", false, "keep waiting for new images")
	return command
}

func imagesOf(result tool.Result) live.Gallery {
	list, _ := result.Value.(live.Images)
	return list.Images
}

// unsafeInName matches what a variable's path may hold and a file's name should not.
var unsafeInName = regexp.MustCompile(`[^\pL\pN_]+`)

// saveImages writes each original, and beside a chart's specification its picture.
func (a *app) saveImages(ctx context.Context, session *tool.Session, folder string, result tool.Result) error {
	if folder == "" {
		return nil
	}
	for _, shown := range imagesOf(result) {
		image := shown.Original
		// A variable's image has no id, and the variable for its code.
		name := cmp.Or(image.ID, strings.TrimRight(unsafeInName.ReplaceAllString(image.Code, "-"), "-"))
		data, extension, err := imaging.Original(image)
		if err != nil {
			a.warn(name + " was not saved: " + err.Error())
			continue
		}
		if err := a.saveFile(filepath.Join(folder, name+extension), data); err != nil {
			return err
		}
		if !imaging.Describe(image).IsChart() {
			continue
		}
		drawing, err := session.Draw(ctx, result.Kernel, image)
		if err != nil {
			a.warn(name + " has no picture: " + err.Error())
			continue
		}
		if drawing.Missing != "" {
			a.warn(name + " is drawn " + drawing.Missing)
		}
		if err := a.saveFile(filepath.Join(folder, name+".png"), drawing.PNG); err != nil {
			return err
		}
	}
	return nil
}

func (a *app) saveFile(path string, data []byte) error {
	if err := os.WriteFile(path, data, 0o666); err != nil {
		return fault.New(fault.StoreError, "Cannot save an image: %v.", err)
	}
	a.warn("saved " + path)
	return nil
}
